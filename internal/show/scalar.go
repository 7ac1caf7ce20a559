package show

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"unicode/utf8"
)

// printScalar prints a value that has no parts.
func printScalar(p *Printer, v reflect.Value, _ naming) {
	switch {
	case v.Kind() == reflect.String:
		p.quote(v.String())
	case v.Kind() == reflect.Bool:
		p.buf = strconv.AppendBool(p.buf, v.Bool())
	case v.CanInt():
		p.buf = strconv.AppendInt(p.buf, v.Int(), 10)
	case v.CanUint():
		p.buf = strconv.AppendUint(p.buf, v.Uint(), 10)
	case v.CanFloat():
		p.buf = appendFloat(p.buf, v.Float(), v.Type().Bits())
	case v.CanComplex():
		p.text(strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()))
	case v.IsNil():
		p.text("nil")
	default:
		p.text("<" + v.Kind().String() + ">")
	}
}

// appendFloat appends the fewest digits that identify f, never looking like an integer.
func appendFloat(dst []byte, f float64, bits int) []byte {
	if abs := math.Abs(f); abs != 0 && (abs < 1e-6 || abs >= 1e21) || math.IsNaN(f) {
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// printBytes prints a byte slice as text, and a byte array in hexadecimal.
func printBytes(p *Printer, v reflect.Value, _ naming) {
	b := v.Bytes()
	b = b[:min(len(b), p.room())]
	switch {
	case v.Kind() == reflect.Array:
		p.buf = hex.AppendEncode(append(p.buf, "0x"...), b)
		p.full()
	case v.IsNil():
		p.text("nil")
	default:
		p.quote(string(b))
	}
}

// quote prints s as a Go string literal. What strconv.Quote escapes changes
// with each Unicode version, and so would golden files with each Go version.
func (p *Printer) quote(s string) {
	s = s[:min(len(s), p.room())]
	p.text(`"`)
	plain := 0 // where the bytes that need no escape start
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c <= '~' && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 || invisible(r) {
			p.text(s[plain:i])
			if size == 1 {
				q := strconv.Quote(s[i : i+1])
				p.text(q[1 : len(q)-1])
			} else {
				p.text(fmt.Sprintf(`\u%04x`, r))
			}
			plain = i + size
		}
		i += size
	}
	p.text(s[plain:])
	if !p.full() {
		p.text(`"`)
	}
}

// invisible reports the controls, odd spaces and direction marks beyond ASCII.
func invisible(r rune) bool {
	return r <= 0xa0 || r == 0xad || r == 0x61c || r == 0xfeff ||
		r >= 0x2000 && r <= 0x200f || r >= 0x2028 && r <= 0x202f || r >= 0x205f && r <= 0x206f
}
