package deploy

import (
	"crypto/sha256"
	"crypto/x509"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return content
}

// runsDev tries a binary as a new user would, in an empty folder.
func runsDev(t *testing.T, binary, version string) {
	require.Contains(t, output(t, command(t, binary, "version")), "bulkhead "+version+" ")
	in := lab.Install(t)
	p := in.SpawnBinary(binary, nil, "dev", "--listen", "127.0.0.1:0", "--data-dir", t.TempDir())
	link := regexp.MustCompile(`(http://\S+)/login#token=(\S+)\s`)
	harness.Eventually(t, "it prints its link", func() bool {
		require.False(t, p.Exited())
		return link.MatchString(p.Output())
	})
	found := link.FindStringSubmatch(p.Output())
	c := in.Client(found[1], found[2])
	c.Get("/teams/payments").Want(200)
	assets := regexp.MustCompile(`/assets/[^"]+`).FindAllString(c.Raw("GET", "/", "").Want(200).Body, -1)
	require.NotEmpty(t, assets)
	for _, asset := range assets {
		require.NotContains(t, c.Raw("GET", asset, "").Want(200).Header.Get("Content-Type"), "html")
	}
	p.Stop()
}

// The other platforms differ only in GOOS and GOARCH, and each takes minutes to compile.
func TestTheArchiveAndTheImageAreReproducibleAndRun(t *testing.T) {
	t.Parallel()
	platform := runtime.GOOS + "_" + runtime.GOARCH
	name := "bulkhead_9.8.7_" + platform
	build := func() string {
		dir := t.TempDir()
		output(t, command(t, "make", "dist", "image", "VERSION=v9.8.7", "PLATFORMS="+platform, "DIST="+dir, "IMAGE_TAR="+dir+"/image.tar"))
		return dir
	}
	again, dir := build(), build()
	for _, file := range []string{name + ".tar.gz", "image.tar"} {
		require.Equal(t, sha256.Sum256(read(t, dir, file)), sha256.Sum256(read(t, again, file)), file)
		output(t, command(t, "tar", "-C", dir, "-xf", filepath.Join(dir, file)))
	}
	require.Equal(t, fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(read(t, dir, name+".tar.gz")), name), string(read(t, dir, "checksums.txt")))
	require.Equal(t, read(t, harness.Root(), "LICENSE"), read(t, dir, name, "LICENSE"))
	require.Contains(t, string(read(t, dir, name, "THIRD-PARTY-NOTICES")), "k8s.io/client-go")
	runsDev(t, filepath.Join(dir, name, "bulkhead"), "v9.8.7")

	var manifest []struct {
		Config           string
		RepoTags, Layers []string
	}
	var image struct {
		Config struct {
			User       string
			Entrypoint []string
		}
	}
	require.NoError(t, json.Unmarshal(read(t, dir, "manifest.json"), &manifest))
	require.NoError(t, json.Unmarshal(read(t, dir, manifest[0].Config), &image))
	chart := objects[appsv1.Deployment](t, output(t, template(t, trial)), "Deployment")["bulkhead"]
	require.Equal(t, []string{chart.Spec.Template.Spec.Containers[0].Image}, manifest[0].RepoTags)
	require.Equal(t, "65532:65532", image.Config.User)
	require.Contains(t, string(read(t, harness.Root(), "Dockerfile")), fmt.Sprintf("USER %s\nEXPOSE 8080\nENTRYPOINT %q\n", image.Config.User, image.Config.Entrypoint))
	output(t, command(t, "tar", "-C", dir, "-xf", filepath.Join(dir, manifest[0].Layers[0])))
	require.True(t, x509.NewCertPool().AppendCertsFromPEM(read(t, dir, "etc/ssl/certs/ca-certificates.crt")))
	binary, err := elf.Open(filepath.Join(dir, image.Config.Entrypoint[0]))
	require.NoError(t, err)
	defer func() { _ = binary.Close() }()
	require.Nil(t, binary.Section(".interp"), "it is static")
}

// It installs the last commit, and not the working tree.
func TestGoInstallFromAGitURLRuns(t *testing.T) {
	t.Parallel()
	const module, version = "github.com/bulkhead-dev/bulkhead", "v0.99.0"
	dir := t.TempDir()
	output(t, command(t, "git", "clone", "--quiet", "--bare", harness.Root(), dir+"/repository"))
	output(t, command(t, "git", "-C", dir+"/repository", "update-ref", "refs/tags/"+version, "HEAD"))
	goEnv := func(name string) string { return strings.TrimSpace(output(t, command(t, "go", "env", name))) }
	install := command(t, "go", "install", "-modcacherw", module+"/cmd/bulkhead@"+version)
	install.Dir = dir
	install.Env = append(install.Env,
		"GOBIN="+dir, "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+dir+"/repository.insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		// The made-up version stays out of the real module cache, which supplies the rest, already verified.
		"GOMODCACHE="+dir+"/modules", "GOPROXY=file://"+goEnv("GOMODCACHE")+"/cache/download,"+goEnv("GOPROXY"), "GONOSUMDB=*",
	)
	output(t, install)
	runsDev(t, dir+"/bulkhead", version)
}
