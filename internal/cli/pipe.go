package cli

import (
	"bytes"
	"crypto/rand"
	"io"
	"time"

	"github.com/sorrel-db/sorrel/internal/resp"
)

// pipe sends the input as it is, and counts the replies as they come. The echo of a random mark shows which is the last.
func (c *client) pipe() error {
	if err := c.connect(); err != nil {
		return err
	}
	mark, conn := rand.Text(), c.conn
	sent := make(chan error, 1)
	go func() {
		c.skipByteOrderMark()
		end := resp.AppendRequest([]byte("\r\n"), "ECHO", mark) // the last line may lack its end
		_, err := io.Copy(conn.Conn, io.MultiReader(c.input, bytes.NewReader(end)))
		sent <- err
	}()

	var replies, failures int
	for finished := false; !finished; {
		// Only once all is sent does silence mean that the server waits for the rest of a broken request.
		var silence <-chan time.Time
		if sent == nil && c.opts.pipeTimeout > 0 {
			silence = time.After(c.opts.pipeTimeout)
		}
		select {
		case err := <-sent:
			if sent = nil; err != nil {
				return c.lose(err)
			}
			c.out.print(allSent)
		case <-silence:
			c.log.printf("No replies for %g seconds: exiting.\n", c.opts.pipeTimeout.Seconds())
			failures++
			finished = true
		case got := <-conn.next():
			reply, err := c.accept(got)
			if err != nil {
				return err
			}
			if finished = reply.Text == mark; finished {
				if sent != nil {
					c.out.print(allSent)
				}
				c.out.print("Last reply received from server.\n")
			} else if replies++; reply.Err() != nil {
				c.report(reply.Err())
				failures++
			}
		}
	}
	if c.out.printf("errors: %d, replies: %d\n", failures, replies); failures > 0 {
		return failure("")
	}
	return nil
}

const allSent = "All data transferred. Waiting for the last reply...\n"
