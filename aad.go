package roundseal

import (
	"strconv"

	"github.com/roundseal/roundseal/internal/text"
)

// appendAAD appends the cipher's additional data, frame(aad, key id, identity).
//
// A frame is length, field, length, field ... joined by NUL, with lengths in
// decimal UTF-16 code units. Fields go in byte for byte, and a NUL never
// continues a UTF-8 sequence, so a frame reads back one way only, even if
// a field is not UTF-8.
func appendAAD(dst []byte, aad, keyID string, principal *Principal) []byte {
	dst = append(appendFrame(dst, aad, keyID), 0)
	if principal == nil {
		return appendFrame(dst, "anonymous")
	}
	fields := []string{principal.Issuer, principal.Subject, principal.Client}
	if principal.Client == "" {
		fields = fields[:2]
	}
	var buf [256]byte
	identity := appendFrame(buf[:0], fields...)
	dst = strconv.AppendInt(dst, int64(text.Units(identity)), 10)
	return append(append(dst, 0), identity...)
}

func appendFrame(dst []byte, fields ...string) []byte {
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, 0)
		}
		dst = strconv.AppendInt(dst, int64(text.Units(field)), 10)
		dst = append(append(dst, 0), field...)
	}
	return dst
}
