package cli

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/sorrel-db/sorrel/internal/replication"
)

// fetchSnapshot asks for the data as a replica would. A file is replaced only by a whole snapshot.
func (c *client) fetchSnapshot() error {
	path := c.opts.file
	if path == "-" {
		return c.copySnapshot(c.stdout)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return failf("'%s' is not a regular file. To write to a pipe or device, use --rdb -.", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".part-*")
	if err != nil {
		return failf("Error opening '%s': %s", path, reason(err))
	}
	if err = errors.Join(c.copySnapshot(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

func (c *client) copySnapshot(to io.Writer) error {
	header, err := c.requestSnapshot()
	if err != nil {
		return err
	}
	body, ok := replication.OpenSnapshot(header, c.conn.in)
	if !ok {
		return failf("SYNC with master failed: %s", header)
	}
	mark, marked := strings.CutPrefix(header, "$EOF:")
	if marked {
		c.log.printf("SYNC sent to master, writing bytes of bulk transfer until EOF marker to '%s'\n", c.opts.file)
	} else {
		mark = ""
		c.log.printf("SYNC sent to master, writing %s bytes to '%s'\n", header[1:], c.opts.file)
	}
	size, err := copyAllBut(to, body, len(mark))
	if err == nil && !marked && size != number(header[1:]) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return failf("The transfer failed after %d bytes: %s", size, reason(err))
	}
	if marked {
		c.log.printf("Transfer finished with success after %d bytes\n", size)
	} else {
		c.log.print("Transfer finished with success.\n")
	}
	return nil
}

// requestSnapshot returns the line that announces it.
func (c *client) requestSnapshot() (header string, err error) {
	if err := c.connect(); err != nil {
		return "", err
	}
	for _, option := range [][2]string{{"capa", "eof"}, {"rdb-only", "1"}} {
		c.log.printf("sending REPLCONF %s %s\n", option[0], option[1])
		if _, err := c.query([]string{"REPLCONF", option[0], option[1]}); err != nil {
			return "", err
		}
	}
	if err := c.send("SYNC"); err != nil {
		return "", err
	}
	for header == "" { // empty lines show that the server is at work
		line, err := c.conn.in.ReadSlice('\n')
		if err != nil {
			return "", c.lose(err)
		}
		header = strings.TrimRight(string(line), "\r\n")
	}
	return header, nil
}

// copyAllBut copies a stream without its last bytes.
func copyAllBut(to io.Writer, from io.Reader, last int) (size int64, err error) {
	in := bufio.NewReaderSize(from, bufferSize)
	for {
		piece, readErr := in.Peek(bufferSize)
		n, err := to.Write(piece[:max(0, len(piece)-last)])
		if size += int64(n); err != nil || errors.Is(readErr, io.EOF) {
			return size, err
		}
		if readErr != nil {
			return size, readErr
		}
		_, _ = in.Discard(n) // they are in the buffer
	}
}
