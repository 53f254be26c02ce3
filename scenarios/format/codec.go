package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of any file that is read, far above real use.
const (
	maxFileSize = 16 << 20
	maxNesting  = 100
)

// ReadText reads a text file as people save them: with or without a byte order mark, in UTF-8 or UTF-16.
func ReadText(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	} else if info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is over the limit of %d MB", path, maxFileSize>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
}

// ReadJSON reads a JSON file. Its errors name the file and the place.
func ReadJSON(path string, into any) error {
	data, err := ReadText(path)
	if err != nil {
		return err
	}
	if err := unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7})( |\r?$)`)

func unmarshal(data []byte, into any) error {
	place := func(offset int) string {
		before := data[:min(max(offset, 0), len(data))]
		line := bytes.Count(before, []byte("\n")) + 1
		column := max(len(before)-bytes.LastIndexByte(before, '\n')-1, 1)
		return fmt.Sprintf("line %d, column %d", line, column)
	}
	if marker := conflictMarker.FindIndex(data); marker != nil {
		return fmt.Errorf("%s: a merge conflict is unresolved", place(marker[0]+1))
	}
	if offset := tooDeep(data); offset > 0 {
		return fmt.Errorf("%s: it is nested over the limit of %d levels", place(offset), maxNesting)
	}
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch err := json.Unmarshal(data, into); {
	case errors.As(err, &syntax) && syntax.Error() == "unexpected end of JSON input":
		return fmt.Errorf("%s: the file ends too soon, as if truncated", place(len(data)))
	case errors.As(err, &syntax):
		return fmt.Errorf("%s: not JSON: %w", place(int(syntax.Offset)), err)
	case errors.As(err, &mismatch):
		return fmt.Errorf("%s: %s cannot be of type %s", place(int(mismatch.Offset)), cmp.Or(mismatch.Field, "the file"), mismatch.Value)
	default:
		return err
	}
}

// tooDeep returns the offset at which the nesting passes its limit, or 0.
func tooDeep(data []byte) int {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for depth := 0; depth <= maxNesting; {
		token, err := decoder.Token()
		if err != nil {
			return 0
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
	}
	return int(decoder.InputOffset())
}

// Decode reads a scenario file's content, and checks it.
func Decode(data []byte) (*Scenario, error) {
	if gjson.GetBytes(data, "steps.#").Int() > maxSteps { // before the work that grows with them
		return nil, fmt.Errorf("it has over %d steps", maxSteps)
	}
	var header struct{ Version json.Number }
	if err := unmarshal(data, &header); err != nil {
		return nil, err
	}
	switch version, _ := header.Version.Int64(); { // one that is no number fails the schema
	case version > Version:
		return nil, tooNew(version)
	case version > 0 && version < Version:
		var err error
		data, err = migrate(data)
		if err != nil {
			return nil, err
		}
	}
	data = joinDetails(data)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err == nil {
		err = checkSchema(document)
	}
	if err != nil {
		return nil, err
	}
	var scenario Scenario
	if err := unmarshal(data, &scenario); err != nil {
		return nil, err
	}
	return &scenario, scenario.validate()
}
