package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// writeArchives writes an archive for each binary, and checksums.txt as sha256sum reads it.
func writeArchives(version, dir string, paths []string) error {
	readme, err := os.ReadFile("README.md")
	if err != nil {
		return err
	}
	var sums []byte
	for _, path := range paths {
		b, err := readBinary(path)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("bulkhead_%s_%s_%s", strings.TrimPrefix(version, "v"), b.os, b.arch)
		var archive bytes.Buffer
		zip := gzip.NewWriter(&archive)
		err = writeTar(zip, []entry{
			{name + "/", 0o755, nil},
			{name + "/LICENSE", 0o644, b.license},
			{name + "/README.md", 0o644, readme},
			{name + "/THIRD-PARTY-NOTICES", 0o644, b.notices},
			{name + "/bulkhead", 0o755, b.content},
			{name + "/bulkhead-admission", 0o755, b.webhook},
		})
		if err := errors.Join(err, zip.Close()); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name+".tar.gz"), archive.Bytes(), 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s.tar.gz\n", sha256.Sum256(archive.Bytes()), name)
	}
	return os.WriteFile(filepath.Join(dir, "checksums.txt"), sums, 0o644)
}
