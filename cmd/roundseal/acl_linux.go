package main

import (
	"errors"
	"syscall"
)

const aclAttribute = "system.posix_acl_access"

// copyACL gives one file the access control list of another, or none. With a
// list, the mode's group bits are only a mask: alone, they would let the group in.
func copyACL(from, to string) error {
	acl := make([]byte, 64<<10) // the most that an attribute holds
	size, err := syscall.Getxattr(from, aclAttribute, acl)
	if err == nil {
		return syscall.Setxattr(to, aclAttribute, acl[:size], 0)
	}
	if errors.Is(err, syscall.ENODATA) {
		err = syscall.Removexattr(to, aclAttribute) // inherited from the directory
	}
	if errors.Is(err, syscall.ENODATA) || errors.Is(err, syscall.ENOTSUP) {
		return nil
	}
	return err
}
