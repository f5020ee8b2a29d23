package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// runConfined runs this binary again as the first process of new namespaces.
func runConfined(ctx context.Context, env []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		// The user keeps their id and gets capabilities instead of becoming root:
		// PostgreSQL refuses root, and there is no second id to give it.
		attr := cmd.SysProcAttr
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_NET_BIND_SERVICE}
	}
	// The parent-death signal comes when the forking thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("make namespaces (%s): %w", privilegeAdvice, err)
	}
	return cmd.Wait()
}

const privilegeAdvice = "run as root, or allow unprivileged user namespaces"

// mountPrivately gives the lab its own scratch space, and takes the machine's settings out of its reach.
func mountPrivately() error {
	if os.Getpid() != 1 {
		return errors.New("not in namespaces of its own: unset " + roleVariable)
	}
	const plain = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	for _, m := range []struct {
		source, target, kind string
		flags                uintptr
	}{
		{"", "/", "", unix.MS_REC | unix.MS_PRIVATE},
		{"proc", "/proc", "proc", plain},
		{"tmpfs", "/run", "tmpfs", 0},
		{"tmpfs", "/dev/shm", "tmpfs", 0},
		// Only the settings under net belong to a namespace.
		{"/proc/sys", "/proc/sys", "", unix.MS_BIND},
		{"/proc/sys/net", "/proc/sys/net", "", unix.MS_BIND},
		{"", "/proc/sys", "", unix.MS_BIND | unix.MS_REMOUNT | unix.MS_RDONLY | plain},
	} {
		if err := unix.Mount(m.source, m.target, m.kind, m.flags, ""); err != nil {
			return fmt.Errorf("mount %s (%s): %w", m.target, privilegeAdvice, err)
		}
	}
	return os.Mkdir(stateDir, 0o755)
}
