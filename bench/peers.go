package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// peers is the folder of the programs that bench/peers builds, or "" if they aren't wanted.
type peers string

func findPeers() (peers, error) {
	if *onGPU && (*withPeers || *prebuilt != "") {
		return "", errors.New("these peers run on a CPU, so don't go with -gpu")
	} else if *prebuilt != "" || !*withPeers {
		return peers(*prebuilt), nil
	}
	build := exec.Command("make", "--silent", "-C", "bench/peers")
	build.Stdout, build.Stderr = os.Stderr, os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("building bench/peers, from the repository's root: %w", err)
	}
	return "bench/peers/build", nil
}

// run returns the least time and the checksum that a program prints.
func (p peers) run(program string, args ...string) (ms float64, sum uint64, err error) {
	path, err := filepath.Abs(filepath.Join(string(p), program))
	if err != nil {
		return 0, 0, err
	}
	cmd := exec.Command(path, args...)
	if cmd.Stderr = os.Stderr; *workers > 0 {
		cmd.Env = append(os.Environ(), fmt.Sprint("RAYON_NUM_THREADS=", *workers), fmt.Sprint("OMP_NUM_THREADS=", *workers))
	}
	// These make glibc keep freed memory, so that a peer's temporaries aren't paged in on each run.
	cmd.Env = append(cmd.Environ(), "MALLOC_ARENA_MAX=1", "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=68719476736")
	out, err := cmd.Output()
	if err == nil {
		_, err = fmt.Sscan(string(out), &ms, &sum)
	}
	return ms, sum, err
}

func (p peers) rayon(style string, w workload) (float64, error) {
	ms, sum, err := p.run("rayon", style, w.name)
	return ms, checked(sum, w.checksum, err)
}

// floor returns the time that it takes only to read and write so many bytes.
func (p peers) floor(read, written int) (float64, error) {
	ms, _, err := p.run("floor", strconv.Itoa(read), strconv.Itoa(written))
	return ms, err
}
