package resptest

import "fmt"

// ReceiveMatch reads a message that matched a pattern to which the connection subscribes.
func (c *Conn) ReceiveMatch() (channel, payload string, err error) {
	message, err := c.Receive()
	if err != nil {
		return "", "", err
	}
	if len(message.Elems) != 4 || message.Elems[0].Text != "pmessage" {
		return "", "", fmt.Errorf("want a pmessage, got %v", message)
	}
	return message.Elems[2].Text, message.Elems[3].Text, nil
}
