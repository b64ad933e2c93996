package servercmd

import (
	"errors"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/resp"
)

var configRewrite = command.Spec{
	Name:  "REWRITE",
	Arity: command.Exactly(2),
	Flags: admin,
	Tips:  "request_policy:all_nodes response_policy:all_succeeded",
	Doc: command.Doc{
		Summary:    "Edits the configuration file to give the present settings and users.",
		Complexity: "O(N) for a file of N bytes", Since: "2.8.0",
	},
	Run: runConfigRewrite,
}

func runConfigRewrite(c *command.Call) error {
	c.Tx.StepAside()
	switch err := c.Server.Config.Rewrite(c.Server.Users.Update); {
	case errors.Is(err, config.ErrNoFile):
		return resp.Error("ERR The server is running without a config file")
	case err != nil:
		c.Server.Log.Warn("Cannot rewrite the configuration file", "error", err)
		return resp.Errorf("ERR Rewriting config file: %v", err)
	}
	c.Server.Log.Info("Rewrote the configuration file")
	c.Out.OK()
	return nil
}
