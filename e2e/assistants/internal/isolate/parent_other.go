//go:build !linux

package isolate

import "os/exec"

func endWithParent(*exec.Cmd) {}
