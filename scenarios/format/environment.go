package format

// Environment is what new_scenario sets beyond the Browser.
type Environment struct {
	Device string `json:"device,omitempty"`
	// Headers go to the app's origin only. Their values are references to secrets.
	Headers     map[string]string `json:"headers,omitempty"`
	Permissions []string          `json:"permissions,omitempty"`
	// Geolocation is a latitude and a longitude.
	Geolocation []float64 `json:"geolocation,omitempty"`
	// Clock is the time at which the page's clock starts.
	Clock string `json:"clock,omitempty"`
}
