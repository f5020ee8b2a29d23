package client

import "testing"

func TestTheServersAdviceNamesCommands(t *testing.T) {
	for advice, want := range map[string]string{
		"there is no team x: GET /api/v1/directory/teams lists them":            "there is no team x: `bulkhead teams` lists them",
		"give it a selector with PATCH /api/v1/teams/shop/services/web":         "give it a selector with `bulkhead services update shop/web`",
		"see the difference with POST /api/v1/network/resume?dry_run=true, too": "see the difference with `bulkhead resume --dry-run`, too",
		"GET /api/v1/network/sync. Or GET /api/v1/teams/shop/members":           "`bulkhead sync status`. Or `bulkhead teams members shop`",
		"save Whisker's GET /flows":                                             "save Whisker's GET /flows",
		"GET /api/v1/network/matrix counts them":                                "GET /api/v1/network/matrix counts them",
	} {
		if got := inCommands(advice); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAServerHasOneSpellingAndNoOtherSharesIt(t *testing.T) {
	for typed, want := range map[string]string{
		"HTTPS://Bulkhead.Example.com:443/api/v1/": "https://bulkhead.example.com",
		"http://bulkhead.example.com:443":          "http://bulkhead.example.com:443",
		"http://[::1]:8080/Tools/":                 "http://[::1]:8080/Tools",
		"bulkhead.example.com":                     "",
		"https://user:secret@example.com":          "",
		"http://127.0.0.1:8080/login#token=secret": "",
	} {
		if got, err := parseURL(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v", typed, got, err)
		}
	}
}
