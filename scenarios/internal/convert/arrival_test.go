package convert

import (
	"strings"
	"testing"

	"edgepilot/oracle/model"
	"edgepilot/scenarios/format"
)

func TestATypedSegmentOfAnAddressMatchesAnything(t *testing.T) {
	scenario := &format.Scenario{Origins: []model.Origin{{Name: "app", URL: "http://localhost"}}, Steps: []format.Step{
		{ID: "s1", Action: format.Press, Key: "Enter", Outcome: format.Outcome{Page: &model.Place{Origin: "app", Path: "/{s7}/{*}/issues"}}}}}
	exported, err := Export([]Source{{"flow", scenario}}, nil, "playwright")
	if err != nil || !strings.Contains(exported.Files[0].Content, "/{id}/{id}/issues") {
		t.Error(exported, err)
	}
}
