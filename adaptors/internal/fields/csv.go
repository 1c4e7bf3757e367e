package fields

import (
	"bytes"
	"encoding/csv"
	"errors"
	"math/bits"
	"strings"
	"unsafe"
)

// A Parser parses one record of CSV after another. Each is well formed, and lacks its line's end.
// Its fields are views of their record, or else of Unquoted.
type Parser struct {
	Comma    string
	Unquoted []byte
}

// Parse appends the fields of record.
func (p *Parser) Parse(fields []string, record []byte) []string {
	start, quotes := 0, 0 // of the present field
	for offset := 0; offset < len(record); offset += blockSize {
		for found := find(record, offset, p.Comma[0], '"'); found != 0; found &= found - 1 {
			switch i := offset + bits.TrailingZeros64(found); {
			case record[i] == '"':
				quotes++
			case quotes%2 == 0 && (len(p.Comma) == 1 || strings.HasPrefix(view(record[i:]), p.Comma)):
				fields, start, quotes = append(fields, p.field(record[start:i], quotes)), i+len(p.Comma), 0
			}
		}
	}
	return append(fields, p.field(record[start:], quotes))
}

func (p *Parser) field(text []byte, quotes int) string {
	if quotes == 0 {
		return view(text)
	}
	return p.unquote(text, quotes)
}

// View returns the field that lies between two offsets of a record. It is for generated code, and panics if a Parser would have to copy it.
func View(record []byte, start, end int) string {
	text := record[start:end]
	if len(text) > 0 && text[0] == '"' {
		text = text[1 : len(text)-1]
		for _, c := range text {
			if c == '"' || c == '\r' {
				panic("a field has to be copied")
			}
		}
	}
	return view(text)
}

// view has no check under -race, where that would leave every record to Go.
//
//go:nocheckptr
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// unquote returns what lies between a field's quotes, with one quote for two and LF for CRLF.
func (p *Parser) unquote(text []byte, quotes int) string {
	if text = text[1 : len(text)-1]; quotes == 2 && bytes.IndexByte(text, '\r') < 0 {
		return view(text)
	}
	start := len(p.Unquoted)
	for i := 0; i < len(text); i++ {
		if text[i] == '"' || text[i] == '\r' && i+1 < len(text) && text[i+1] == '\n' {
			i++
		}
		p.Unquoted = append(p.Unquoted, text[i])
	}
	return view(p.Unquoted[start:])
}

// Explain returns the error that package csv finds in text, which begins on a line.
func Explain(text []byte, line int, comma rune) error {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma = comma
	_, err := r.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		bad.StartLine, bad.Line = bad.StartLine+line-1, bad.Line+line-1
	}
	return err
}
