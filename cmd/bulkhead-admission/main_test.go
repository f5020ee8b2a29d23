package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	digest = "sha256:a8517b1d89209c88eeb48709bc06d706c261062813720a352a8e4f8d96635d9d"
	// With dict, no test here contacts a registry.
	workflow = `mutations:
  - type: resolve_sha
    finder: dict
    finder_config:
      nginx:1.25: ` + digest + `
validations:
  - type: admit_sha
    admit:
      "library/nginx@` + digest + `": true
`
	podSpec = `{"containers": [{"name": "web", "image": "nginx:1.25"}]}`
	podJSON = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": ` + podSpec + `}`
	podYAML = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: " + podSpec + "\n"
)

func check(t *testing.T, workflow, manifests string) (int, string) {
	file := filepath.Join(t.TempDir(), "workflow.yaml")
	if err := os.WriteFile(file, []byte(workflow), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	code := program().Run(t.Context(), []string{"check", "--config", file, "-"}, strings.NewReader(manifests), &out, &out)
	return code, out.String()
}

func TestFilesAreReadHoweverTheyWereSaved(t *testing.T) {
	want := "stdin:1: Pod a: admitted\n  replace /spec/containers/0/image \"nginx:1.25@" + digest + "\"\n1 admitted, 0 denied\n"
	for name, save := range map[string]func(string) string{
		"plain":        func(s string) string { return s },
		"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	} {
		if code, got := check(t, save(workflow), save(podYAML)); code != 0 || got != want {
			t.Errorf("%s: exit %d: %s", name, code, got)
		}
	}
}

func TestAWrongWorkflowIsRefusedWithLineAndCause(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"validations:", "validation:", `line 6: unknown field "validation"`},
		{"validations:", "mutations:", `line 6: duplicate key "mutations": line 1`},
		{"    admit:", "    admits:", `line 8: admit_sha: unknown field "admits"`},
		{"    admit:", "    type: admit_sha\n    admit:", `line 8: duplicate key "type"`},
		{"type: admit_sha", "type: admit", `line 7: unknown type "admit": this program's validations are admit_sha`},
		{"type: admit_sha", "type: resolve_sha", "it belongs under mutations"},
		{"type: admit_sha", "mode: deny", "line 7: this entry of validations needs a type"},
		{"finder: dict", "finder: dikt", `line 3: resolve_sha: unknown finder "dikt"`},
		{"finder: dict", "finder: crane", "line 2: resolve_sha: finder_config is only for"},
		{"finder: dict", "finder: dict\n    mode: audit", `line 4: resolve_sha: unknown mode "audit"`},
		{"finder: dict", "finder: dict\n    registries: [a.example/b]", `line 4: resolve_sha: "a.example/b" is not a registry`},
		{"    finder: dict", "\tfinder: dict", `(the line reads "\tfinder: dict")`},
		{"1.25: sha256:a", "1.25: sha256:", "line 5: resolve_sha: \"sha256:8"},
		{"library/nginx@" + digest, "nginx:1", `line 9: admit_sha: "nginx:1" has no digest`},
		{": true", ": maybe", "line 9: admit_sha: "},
		{": true", ": true\n      nginx@" + digest + ": false", "once true and once false"},
		{"validations:", "---\nvalidations:", "line 7: a second document"},
		{workflow, "# nothing\n", "the file is empty"},
	} {
		if code, got := check(t, strings.Replace(workflow, c.old, c.new, 1), ""); code != 2 || !strings.Contains(got, c.want) {
			t.Errorf("exit %d: %s\nwant %s", code, got, c.want)
		}
	}
}

func TestCheckFindsEveryPod(t *testing.T) {
	bad := strings.NewReplacer("1.25", "1.26").Replace
	for _, c := range []struct {
		manifests string
		code      int
		want      string
	}{
		{"---\n# none\n---\n" + podYAML + "--- # next\n" + bad(podYAML), 1, "stdin:9: Pod a: denied: resolve_sha: container \"web\": nginx:1.26 cannot be pinned"},
		{podYAML + "...\n" + bad(podYAML), 1, "1 admitted, 1 denied"},
		{podJSON + "\n" + bad(podJSON), 1, "stdin:2: Pod a: denied"},
		{podJSON + "\n---\n" + bad(podJSON), 1, "1 admitted, 1 denied"},
		{`{"apiVersion": "v1", "kind": "List", "items": [` + podJSON + "," + podJSON + "]}", 0, "2 admitted"},
		{`{"apiVersion": "v1", "kind": "PodList", "items": [{"spec": ` + bad(podSpec) + "}]}", 1, "0 admitted, 1 denied"},
		{"apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: c}\nspec: {jobTemplate: {spec: {template: {spec: " + bad(podSpec) + "}}}}", 1, "CronJob c, its pods: denied"},
		{"apiVersion: v1\nkind: Pod\nspec: {containers: {image: x}}", 1, "spec.containers is not a list"},
		{"apiVersion: apps/v1\nkind: Deployment\nspec: {}", 2, "no pod template at spec.template"},
		{podYAML + "---\n" + podYAML + "kind: Pod\n", 2, `line 10: key "kind" already set`},
		{podJSON + "\n" + podJSON[:40], 2, "stdin: "},
		{podYAML + "---\nname: a\n", 2, "line 6: this is no Kubernetes manifest"},
		{strings.Replace(podYAML, "Pod", "pod", 1), 2, "write apiVersion v1 and kind Pod"},
		{strings.Replace(podYAML, "Pod", "Pod.", 1), 2, `"Pod." is not a kind`},
		{"apiVersion: batch.volcano.sh/v1alpha1\nkind: Job", 0, "1 admitted"},
		{"", 2, "no manifest"},
	} {
		if code, got := check(t, workflow, c.manifests); code != c.code || !strings.Contains(got, c.want) {
			t.Errorf("exit %d: %s\nwant %d: %s", code, got, c.code, c.want)
		}
	}
}
