package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	// cgroupVariable holds what the names of this lab's cgroups start with.
	cgroupVariable = "BULKHEAD_LAB_CGROUP"
	cgroupFormat   = "bulkhead-lab-%d-"
)

func cgroupName(pid int) string { return fmt.Sprintf(cgroupFormat, pid) }

// hierarchy is one tree of cgroup v1, and where this process is in it.
type hierarchy struct{ controllers, own string }

func (h hierarchy) mountPoint() string {
	return filepath.Join(cgroupRoot, strings.TrimPrefix(h.controllers, "name="))
}

func (h hierarchy) dir() string { return filepath.Join(h.mountPoint(), h.own) }

func hierarchies() (all []hierarchy) {
	content, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(content)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && fields[1] != "" {
			all = append(all, hierarchy{fields[1], fields[2]})
		}
	}
	return all
}

// enterCgroup moves into a new cgroup in each hierarchy, and makes it the root for this thread.
// It lies below the present one, so whatever limits the test also limits its pods.
func enterCgroup(name string) ([]hierarchy, error) {
	all := hierarchies()
	for _, h := range all {
		dir := filepath.Join(h.dir(), name)
		if err := os.Mkdir(dir, 0o755); err != nil {
			return nil, err
		}
		// A new cpuset takes no process until it has processors and memory.
		for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
			if inherited, err := os.ReadFile(filepath.Join(h.dir(), file)); err == nil {
				if err := os.WriteFile(filepath.Join(dir, file), inherited, 0); err != nil {
					return nil, err
				}
			}
		}
		if err := os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte("0"), 0); err != nil {
			return nil, err
		}
	}
	return all, unix.Unshare(unix.CLONE_NEWCGROUP)
}

// removeCgroups removes those of this lab, which has ended, and of any that was killed.
func removeCgroups() (err error) {
	for _, h := range hierarchies() {
		entries, _ := os.ReadDir(h.dir())
		for _, entry := range entries {
			var pid int
			if _, other := fmt.Sscanf(entry.Name(), cgroupFormat, &pid); other != nil {
				continue
			}
			if top := filepath.Join(h.dir(), entry.Name()); pid == os.Getpid() {
				err = errors.Join(err, removeCgroup(top))
			} else if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
				_ = removeCgroup(top) // It may be another user's.
			}
		}
	}
	return err
}

func removeCgroup(top string) error {
	var dirs []string
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return err
	})
	for _, dir := range slices.Backward(dirs) {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}
