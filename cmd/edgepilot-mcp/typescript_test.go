//go:build unix && exports

package main

import (
	"os/exec"
	"path/filepath"
	"testing"
)

const typeScriptClient = `
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
(async () => {
  const [command, cwd, url] = process.argv.slice(1);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command, cwd, env: process.env }));
  console.log((await client.listTools()).tools.length, 'tools');
  for (const [name, args] of [['navigate', { url }], ['screenshot', {}], ['save_scenario', { name: 'look', verify: true }]]) {
    for (const part of (await client.callTool({ name, arguments: args })).content) console.log(part.text ?? part.mimeType);
  }
  await client.callTool({ name: 'replay', arguments: {} }, undefined, { onprogress: ({ message }) => console.log('progress', message) });
  await client.close();
})();`

func TestTheOfficialTypeScriptClient(t *testing.T) {
	p, spa := newProject(t), openShop(t)
	server := p.command()
	cmd := exec.Command("node", "-e", typeScriptClient, server.Path, p.dir, spa.URL)
	cmd.Dir, cmd.Env = filepath.Join("..", "..", ".ci"), server.Env
	exits(t, cmd, 0, "27 tools", `button "Book"`, "image/png", "Verified: PASS", "progress s1 navigate")
}
