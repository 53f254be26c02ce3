package perform

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
	"edgepilot/session"
)

// route puts a mock in force, or ends it. Its note is how every verdict says what was mocked.
func (p *Performer) route(ctx context.Context, mock *format.Mock, done *Done) (err error) {
	name := strings.Join(strings.Fields(mock.Request), " ")
	if mock.Off {
		done.Reached, err = p.Session.Unroute(ctx, name)
		if err == nil && !done.Reached {
			err = fmt.Errorf("no route is in force for %q: write the request as it was written for that route", name)
		}
		return err
	}
	origins := slices.Clone(p.Scope.Origins)
	err = p.Session.Route(ctx, session.Route{
		Name: name, Matches: func(e *model.Exchange) bool { return oracle.Fits(origins, name, e) },
		Status: cmp.Or(mock.Status, http.StatusOK), ContentType: format.ContentTypeOf(mock.Body), Body: []byte(mock.Body),
		Abort: mock.Abort, Delay: time.Duration(mock.DelayMS) * time.Millisecond,
	})
	done.Reached = err == nil
	if done.Reached {
		done.Notes = append(done.Notes, "mocked, so it does not reach the backend: "+p.Vault.Redact(mock.String()))
	}
	return err
}
