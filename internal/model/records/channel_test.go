package records

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"
)

func TestParseChannelURLNamesTheCauseAndNeverTheURL(t *testing.T) {
	const forbidden = "link-local or a cloud's metadata"
	for in, want := range map[string]string{
		"https://hooks.example/t0ken?a=t0ken":       "",
		" HTTP://ann:t0ken@192.0.2.1:8080/x\n":      "",
		"http://[2001:db8::1]/t0ken":                "",
		"http://127.0.0.1:9/t0ken":                  "",
		"http://metadata.tools.svc/t0ken":           "",
		"":                                          "give the receiver's URL",
		"hooks.example/t0ken":                       "must start with https://",
		"ftp://hooks.example/t0ken":                 "must start with https://",
		"https:///t0ken":                            "no host",
		"https":                                     "no host",
		"https://hooks.example/t0ken%zz":            "not a valid URL",
		"https://ann:t0ken/x@hooks.example":         "not a valid URL",
		"https://hooks.example:70000/t0ken":         "port",
		"https://a.example/t0ken\nhttps://b":        "line break",
		"https://a/" + strings.Repeat("t0ken", 400): "limit of 2",
		"http://169.254.169.254/t0ken":              forbidden,
		"http://169.254.0.1./t0ken":                 forbidden,
		"http://[::ffff:169.254.169.254]/t0ken":     forbidden,
		"http://[64:ff9b::169.254.169.254]/t0ken":   forbidden,
		"http://[fe80::1%25eth0]/t0ken":             forbidden,
		"http://[fd00:ec2::254]/t0ken":              forbidden,
		"http://100.100.100.200/t0ken":              forbidden,
		"http://Metadata.Google.Internal./t0ken":    forbidden,
		"http://3221225985/t0ken":                   "neither a name nor an address",
		"http://0xC0000201/t0ken":                   "neither a name nor an address",
		"http://0300.0.2.1/t0ken":                   "neither a name nor an address",
	} {
		got, err := ParseChannelURL("url", in)
		if want == "" && (err != nil || got.Reveal() != strings.TrimSpace(in)) {
			t.Errorf("%q: got %q, %v", in, got.Reveal(), err)
		}
		if text := fmt.Sprint(err); want != "" && (!strings.Contains(text, want) || strings.Contains(text, "t0ken")) {
			t.Errorf("%.60q: got %q, want %q and no part of the URL", in, text, want)
		}
	}
}

func TestNoWayOfPrintingAChannelShowsItsSecrets(t *testing.T) {
	c := &Channel{Name: "hook", URL: "https://ann:t0ken@hooks.example:8443/t0ken?t0ken#t0ken", Secret: "whsec_t0ken"}
	new(Snapshot).Draft("token", time.Now()).Put(c)
	var printed bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		fmt.Fprintf(&printed, verb+verb+verb, c, *c, c.URL)
	}
	slog.New(slog.NewTextHandler(&printed, nil)).Info("", "channel", c, "url", c.URL)
	slog.New(slog.NewJSONHandler(&printed, nil)).Info("", "channel", c, "url", c.URL)
	if err := json.NewEncoder(&printed).Encode(c.Document()); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(printed.String(), "t0ken") || c.Origin != "https://hooks.example:8443" {
		t.Errorf("the origin is %s, and it is printed as %s", c.Origin, &printed)
	}
}
