package arghash

import (
	"bytes"
	"strconv"
	"strings"
)

// keepsItsValue reports whether a number's canonical spelling is the same number.
func keepsItsValue(literal []byte) bool {
	return !bytes.ContainsAny(literal, ".eE") || SurvivesFloat(string(literal)) // an integer keeps its digits
}

// SurvivesFloat reports whether a number is the same after a trip through a float64.
// That holds for 0.1, and fails for 0.10000000000000001.
func SurvivesFloat(literal string) bool {
	rounded, err := strconv.ParseFloat(literal, 64)
	if err != nil {
		return false
	}
	written, ok := parseDecimal(literal)
	shortest, _ := parseDecimal(strconv.FormatFloat(rounded, 'e', -1, 64))
	return ok && written == shortest
}

// A decimal is the magnitude 0.digits × 10^exponent, with no zero at either end
// of digits. Unlike a big.Rat, it costs no more than its literal.
type decimal struct {
	digits   string
	exponent int64
}

func parseDecimal(literal string) (decimal, bool) {
	mantissa, power := strings.TrimPrefix(literal, "-"), "0"
	if at := strings.IndexAny(mantissa, "eE"); at >= 0 {
		mantissa, power = mantissa[:at], mantissa[at+1:]
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}, true
	}
	exponent, err := strconv.ParseInt(power, 10, 32)
	return decimal{strings.TrimRight(digits, "0"), exponent + int64(len(digits)-len(fraction))}, err == nil
}
