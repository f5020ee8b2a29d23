package lab

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// No registry is in the lab's reach, so these are put together from the machine's own programs.
const (
	// PostgresImage has what the chart's bundled database needs.
	PostgresImage = "localhost/postgres:lab"
	pauseImage    = "localhost/pause:lab"
)

// assembleImages returns the paths of the archives.
func assembleImages(ctx context.Context, dir, postgres string) ([]string, error) {
	config, err := exec.CommandContext(ctx, filepath.Join(postgres, "pg_config"), "--sharedir", "--pkglibdir").Output()
	if err != nil {
		return nil, fmt.Errorf("find PostgreSQL's files (apt install postgresql): %w", err)
	}
	share, lib, _ := strings.Cut(strings.TrimSpace(string(config)), "\n")
	archives := []string{filepath.Join(dir, "pause.tar"), filepath.Join(dir, "postgres.tar")}
	return archives, errors.Join(
		assemble(ctx, archives[0], pauseImage, "/bin", "", "/bin/sleep"),
		assemble(ctx, archives[1], PostgresImage, postgres+":/bin", share,
			"/bin/sh", "/bin/rm", "/bin/mv", "/bin/chmod", postgres+"/initdb", postgres+"/postgres", postgres+"/pg_isready",
			lib+"/plpgsql.so", lib+"/dict_snowball.so"),
	)
}

// assemble writes an image of one layer: the programs, their libraries, and the data folder if there is one.
func assemble(ctx context.Context, archive, name, path, data string, programs ...string) error {
	libraries, err := exec.CommandContext(ctx, "ldd", programs...).Output()
	if err != nil {
		return fmt.Errorf("list the libraries of %s: %w", programs, err)
	}
	paths := programs
	for _, match := range regexp.MustCompile(`(/\S+) \(0x`).FindAllSubmatch(libraries, -1) {
		paths = append(paths, string(match[1]))
	}
	if data != "" {
		err = filepath.WalkDir(data, func(path string, _ fs.DirEntry, err error) error {
			if info, broken := os.Stat(path); broken == nil && info.Mode().IsRegular() {
				paths = append(paths, path)
			}
			return err
		})
	}
	files := map[string][]byte{"etc/passwd": []byte("postgres:x:999:999::/:/bin/sh\n")}
	for _, path := range paths {
		if err == nil {
			files[filepath.Clean(path)[1:]], err = os.ReadFile(path)
		}
	}
	if err != nil {
		return err
	}
	layer := tarOf(files)
	config, _ := json.Marshal(map[string]any{
		"os": "linux", "architecture": runtime.GOARCH,
		"config": map[string]any{"Env": []string{"PATH=" + path}, "Cmd": []string{"sleep", "infinity"}, "User": "999"},
		"rootfs": map[string]any{"type": "layers", "diff_ids": []string{fmt.Sprintf("sha256:%x", sha256.Sum256(layer))}},
	})
	manifest := fmt.Appendf(nil, `[{"Config": "config.json", "RepoTags": [%q], "Layers": ["layer.tar"]}]`, name)
	return os.WriteFile(archive, tarOf(map[string][]byte{"manifest.json": manifest, "config.json": config, "layer.tar": layer}), 0o600)
}

// tarOf cannot fail, as it writes to memory.
func tarOf(files map[string][]byte) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for name, content := range files {
		_ = w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))})
		_, _ = w.Write(content)
	}
	_ = w.Close()
	return archive.Bytes()
}
