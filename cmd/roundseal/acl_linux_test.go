package main

import (
	"path/filepath"
	"syscall"
	"testing"
)

// The kernel's form of u::rw, u:65534:r, g::-, m::r, o::-.
const aclForNobody = "\x02\x00\x00\x00" +
	"\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xfe\xff\x00\x00" + "\x04\x00\x00\x00\xff\xff\xff\xff" +
	"\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"

func TestAnEditKeepsTheAccessControlList(t *testing.T) {
	with, without := newKeyring(t), newKeyring(t)
	for path, attribute := range map[string]string{with: aclAttribute, filepath.Dir(without): "system.posix_acl_default"} {
		if err := syscall.Setxattr(path, attribute, []byte(aclForNobody), 0); err != nil {
			t.Skip("this file system has no access control lists: ", err)
		}
	}
	for path, want := range map[string]string{with: aclForNobody, without: ""} {
		run(t, "roundseal", "keys", "rotate", path)
		acl := make([]byte, 100)
		if size, _ := syscall.Getxattr(path, aclAttribute, acl); string(acl[:max(size, 0)]) != want {
			t.Errorf("got %q, want %q", acl[:max(size, 0)], want)
		}
	}
}
