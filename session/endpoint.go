package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"edgepilot/session/times"
)

// discover turns a browser's http address into its WebSocket address.
func discover(ctx context.Context, endpoint string) (string, error) {
	if strings.HasPrefix(endpoint, "ws") {
		return endpoint, nil
	}
	ctx, cancel := context.WithTimeout(ctx, times.Call)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint, nil)
	if err != nil {
		return "", fmt.Errorf("--cdp-endpoint: %w", withoutAddress(err))
	}
	request.URL.Path, request.Close = path.Join("/", request.URL.Path, "json/version"), true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", fmt.Errorf("no browser answers at --cdp-endpoint; start one with --remote-debugging-port: %w", withoutAddress(err))
	}
	defer response.Body.Close()
	var version struct{ WebSocketDebuggerURL string }
	if json.NewDecoder(response.Body).Decode(&version) != nil || version.WebSocketDebuggerURL == "" {
		return "", fmt.Errorf("--cdp-endpoint gave no WebSocket address (status %d): "+
			"pass the ws:// address from the browser's DevToolsActivePort file", response.StatusCode)
	}
	return version.WebSocketDebuggerURL, nil
}

// withoutAddress drops the address from an error, as a remote browser's may hold a token.
func withoutAddress(err error) error {
	if quoting := (*url.Error)(nil); errors.As(err, &quoting) {
		return quoting.Err
	}
	return err
}
