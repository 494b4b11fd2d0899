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
	dst = append(appendField(dst, aad), 0)
	dst = append(appendField(dst, keyID), 0)
	if principal == nil {
		return appendField(dst, "anonymous")
	}
	var buf [256]byte
	identity := append(appendField(buf[:0], principal.Issuer), 0)
	identity = appendField(identity, principal.Subject)
	if principal.Client != "" {
		identity = appendField(append(identity, 0), principal.Client)
	}
	return appendField(dst, identity)
}

func appendField[Text string | []byte](dst []byte, field Text) []byte {
	dst = strconv.AppendUint(dst, uint64(text.Units(field)), 10)
	return append(append(dst, 0), field...)
}
