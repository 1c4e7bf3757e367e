package demo

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"testing/iotest"

	"github.com/rangefuse/rangefuse/ranges"
)

// Stream returns the bytes of in. They are streamed unless there is a page to
// write, whose query has to run more than once.
func (d *Demo) Stream(in io.Reader) ranges.Range[byte] {
	if d.HTML == "" {
		return ranges.FromReader(in)
	}
	all, err := io.ReadAll(in)
	if err != nil {
		return ranges.FromReader(iotest.ErrReader(err))
	}
	return ranges.Text(string(all))
}

// writePage writes the comparison of the last query to d.HTML, if that is set.
func (d *Demo) writePage() error {
	if d.HTML == "" {
		return nil
	}
	c, err := d.last(d.Context, d.Options...)
	if err != nil {
		return fmt.Errorf("no page for %s: %w", d.HTML, err)
	}
	var page bytes.Buffer
	if err := c.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(d.HTML, page.Bytes(), 0o666)
}
