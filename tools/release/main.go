// Command release packs built binaries into a container image or into release archives.
// The same input gives the same bytes, and it needs no Docker engine and no registry.
package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

const usage = `usage: release image BINARY NAME:TAG VERSION OUTPUT.tar
       release archives VERSION FOLDER BINARY...`

func main() {
	err := errors.New(usage)
	switch args := os.Args[1:]; {
	case len(args) == 5 && args[0] == "image":
		err = writeImage(args[1], args[2], args[3], args[4])
	case len(args) > 3 && args[0] == "archives":
		err = writeArchives(args[1], args[2], args[3:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// entry is a file, or a folder if its name ends in a slash.
type entry struct {
	name    string
	mode    int64
	content []byte
}

// epoch is every file's time. Some versions of tar warn about 1970.
func epoch() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }

func writeTar(w io.Writer, entries []entry) error {
	archive := tar.NewWriter(w)
	for _, e := range entries {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: e.name, Mode: e.mode, Size: int64(len(e.content)), ModTime: epoch()}
		if strings.HasSuffix(e.name, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(e.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
