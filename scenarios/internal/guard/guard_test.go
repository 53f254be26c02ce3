package guard

import (
	"context"
	"strings"
	"sync"
	"testing"

	"edgepilot/oracle"
	"edgepilot/oracle/model"
)

type holder struct{ allow func(*model.Exchange) bool }

func (h *holder) Guard(_ context.Context, allow func(*model.Exchange) bool) error {
	h.allow = allow
	return nil
}

func (h *holder) Fence(func(string) bool) {}

func post(address string) *model.Exchange {
	return &model.Exchange{ID: 1, Seq: 2, Kind: model.Fetch, Method: "POST", URL: address, Request: []byte("{}")}
}

// subject has begun a click that made a write.
func subject(write string) Subject {
	flow := model.Flow{Origins: []model.Origin{{Name: "app", URL: "https://new.example"}}, Steps: []model.Step{{ID: "s1", Seq: 1}}}
	recorded, done := flow, post(write)
	done.EndSeq, done.Status = 3, 200
	recorded.Exchanges = []*model.Exchange{done}
	expected, _ := new(oracle.Ledger).Infer(&recorded, &oracle.Names{})
	return Subject{Ledger: &oracle.Ledger{}, Flow: func() *model.Flow { return new(flow) }, Expected: expected}
}

func armed(t *testing.T) (*Guard, *holder, context.Context) {
	t.Helper()
	session := &holder{}
	g := &Guard{Session: session}
	g.Watch(subject("https://new.example/save"))
	ctx, stop := context.WithCancelCause(t.Context())
	if err := g.Arm(ctx, stop); err != nil || session.allow != nil {
		t.Fatal("it holds writes before any doubt", err)
	}
	return g, session, ctx
}

func TestAnAbortEndsTheRunAndEveryLaterWrite(t *testing.T) {
	g, session, ctx := armed(t)
	if err := g.Raise(ctx, Doubt); err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if g.TakeNotes(); !session.allow(post("https://new.example/save")) {
				t.Error("the recorded write was stopped")
			}
		})
	}
	all.Wait()
	if session.allow(post("https://new.example/wipe")) || session.allow(post("https://new.example/save")) || ctx.Err() == nil {
		t.Error("a write passed, or the run went on")
	}
}

func TestASetupsWriteIsHeldAgainstItUntilTheNextScenarioBegins(t *testing.T) {
	g, session, ctx := armed(t)
	g.Watch(Subject{Ledger: &oracle.Ledger{}, Flow: func() *model.Flow { return &model.Flow{} }})
	if err := g.Raise(ctx, Doubt); err != nil || session.allow(post("https://new.example/wipe")) {
		t.Error("it passed between two scenarios", err)
	}
}

func TestAFenceStopsOnlyWhatIsBoundForTheOldPlace(t *testing.T) {
	g, session, ctx := armed(t)
	if err := g.Fence(ctx, func(address string) bool { return strings.Contains(address, "old.example") }); err != nil {
		t.Fatal(err)
	}
	if !session.allow(post("https://new.example/other")) || session.allow(post("https://old.example/save")) || !g.Aborted().Fenced {
		t.Error(g.Aborted())
	}
}
