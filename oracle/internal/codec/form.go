package codec

import (
	"encoding/json"
	"io"
	"mime/multipart"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/charmap"

	"edgepilot/oracle/internal/value"
)

func decodeForm(body Body) gjson.Result {
	if body.mediaType != "application/x-www-form-urlencoded" || body.Content == "" {
		return gjson.Result{}
	}
	form, _ := url.ParseQuery(body.Content) // the pairs that can be read are enough
	return Form(form)
}

// decodeMultipart gives each field's text, and each file's name.
func decodeMultipart(body Body) gjson.Result {
	if body.mediaType != "multipart/form-data" || body.Content == "" {
		return gjson.Result{}
	}
	form := url.Values{}
	reader := multipart.NewReader(strings.NewReader(body.Content), body.params["boundary"])
	for {
		field, err := reader.NextPart()
		if err != nil {
			return Form(form)
		}
		text := field.FileName()
		if text == "" {
			content, _ := io.ReadAll(field) // a cut body still gives what came before
			text = string(content)
		}
		form.Add(field.FormName(), text)
	}
}

// Form is a form or a query as a tree.
func Form(form url.Values) gjson.Result {
	fields := make(map[string]any, len(form))
	for name, values := range form {
		for i, text := range values {
			values[i] = asUTF8(text)
		}
		switch {
		case len(values) > 1:
			fields[name] = values
		case value.Parse(values[0]).IsObject():
			fields[name] = json.RawMessage(values[0])
		default:
			fields[name] = values[0]
		}
	}
	return value.Of(fields)
}

// asUTF8 reads a text that is not UTF-8 in the web's default encoding.
func asUTF8(text string) string {
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text)
	}
	return text
}
