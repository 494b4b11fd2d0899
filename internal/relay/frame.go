package relay

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"sync"
)

// maxLine is the most bytes in a client's line, without its end. A server's has no limit.
const maxLine = 64 << 20

// bufferSize is what a pipe holds.
const bufferSize = 64 << 10

var errTooLong = errors.New("it is over 64 MiB")

// readLine returns a line of its own with its end, if it has one. Past limit, it returns
// only the start with errTooLong, and more says whether the end is still to be read.
func readLine(from *bufio.Reader, limit int) (line []byte, more bool, err error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := from.ReadSlice('\n')
		more = errors.Is(err, bufio.ErrBufferFull)
		switch size += len(part); {
		case size-len(part)+len(withoutEnd(part)) > limit:
			return parts[0], more, errTooLong
		case !more:
			return bytes.Join(append(parts, part), nil), false, err
		}
		parts = append(parts, bytes.Clone(part))
	}
}

func withoutEnd(line []byte) []byte {
	if line, ended := bytes.CutSuffix(line, []byte("\n")); ended {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	return line
}

// readClient returns when the client's input ends.
func (r *relay) readClient(client io.Reader) {
	for from := bufio.NewReaderSize(client, bufferSize); ; {
		line, more, err := readLine(from, maxLine)
		if errors.Is(err, errTooLong) {
			r.refuse(parseMessage(line, "params"), err)
			for more {
				_, err := from.ReadSlice('\n')
				more = errors.Is(err, bufio.ErrBufferFull)
			}
			continue
		}
		if len(line) > 0 {
			r.fromClient(line)
		}
		if err != nil {
			return
		}
	}
}

// readServer returns when the server's output ends.
func readServer(server io.Reader, route func(*message)) {
	for from := bufio.NewReaderSize(server, bufferSize); ; {
		line, _, err := readLine(from, math.MaxInt)
		if len(line) > 0 {
			route(parseMessage(line, "result"))
		}
		if err != nil {
			return
		}
	}
}

// A sink writes whole lines, one at a time.
type sink struct {
	to     io.Writer
	broken func() // is told of each failure

	mu      sync.Mutex
	midLine bool // the last line had no end, as the last of a stream may not
}

func (s *sink) write(line []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		line = append([]byte("\n"), line...)
	}
	s.midLine = !bytes.HasSuffix(line, []byte("\n"))
	_, err := s.to.Write(line)
	if err != nil {
		s.broken()
	}
	return err
}
