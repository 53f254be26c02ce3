package codec

import (
	"regexp"
	"strings"

	"github.com/clbanning/mxj/v2"
	"github.com/tidwall/gjson"

	"edgepilot/oracle/internal/value"
)

// maxXML bounds a document, and with it the depth of the parser's recursion.
const maxXML = 1 << 20

var xmlDeclaration = regexp.MustCompile(`^\W*<\?xml\s[^>]*>`)

// decodeXML gives elements by their local names, and attributes with a dash before theirs.
func decodeXML(body Body) gjson.Result {
	declared := strings.HasPrefix(strings.TrimSpace(body.Content), "<?xml") && !strings.Contains(body.mediaType, "html")
	if !(declared || strings.HasSuffix(body.mediaType, "/xml") || body.mediaType == "application/soap+xml") || len(body.Content) > maxXML {
		return gjson.Result{}
	}
	// Chrome has recoded it, whichever encoding it declares.
	document, err := mxj.NewMapXml([]byte(xmlDeclaration.ReplaceAllString(asUTF8(body.Content), "")))
	if err != nil {
		return gjson.Result{}
	}
	return value.Of(map[string]any(document))
}

// soapName is the operation of a SOAP or XML-RPC request.
func soapName(body gjson.Result) (name string) {
	value.Fields(body.Get("Envelope.Body"), value.MaxItems, func(key string, _ gjson.Result) {
		if !strings.HasPrefix(key, "-") && key != "#text" {
			name = key
		}
	})
	return name + body.Get("methodCall.methodName").Str
}
