package format

import (
	"fmt"
	"slices"
	"strings"
)

// Device is a phone or tablet with a touch screen. Its size is that of its browser's viewport.
type Device struct {
	Name          string
	Width, Height int
	Scale         float64
}

var devices = []Device{
	{"iPhone SE", 375, 553, 2},
	{"iPhone 12", 390, 664, 3},
	{"iPhone 13", 390, 664, 3},
	{"iPhone 14", 390, 664, 3},
	{"iPhone 15", 393, 659, 3},
	{"iPhone 15 Pro", 393, 659, 3},
	{"iPhone 15 Pro Max", 430, 739, 3},
	{"iPhone 16", 393, 659, 3},
	{"iPad Mini", 768, 1024, 2},
	{"iPad Pro 11", 834, 1194, 2},
	{"Pixel 5", 393, 727, 2.75},
	{"Pixel 7", 412, 839, 2.625},
	{"Pixel 8", 412, 839, 2.625},
	{"Galaxy S24", 360, 780, 3},
}

// DeviceNamed finds a device by its name, in any case. With " landscape" after it, it lies on its side.
func DeviceNamed(name string) (Device, error) {
	upright, turned := strings.CutSuffix(strings.ToLower(strings.TrimSpace(name)), " landscape")
	at := slices.IndexFunc(devices, func(d Device) bool { return strings.EqualFold(d.Name, upright) })
	if at < 0 {
		names := make([]string, len(devices))
		for i, device := range devices {
			names[i] = device.Name
		}
		return Device{}, fmt.Errorf("device %.60q is unknown: use a viewport, or one of %s", name, strings.Join(names, ", "))
	}
	device := devices[at]
	if turned {
		device.Width, device.Height = device.Height, device.Width
	}
	return device, nil
}

// IsAndroid reports whether its browser is Chrome, and not Safari.
func (d Device) IsAndroid() bool { return !strings.HasPrefix(d.Name, "iP") }

// UserAgent is what its browser says of itself. chrome is a product such as "Chrome/140.0.0.0".
func (d Device) UserAgent(chrome string) string {
	if d.IsAndroid() {
		return "Mozilla/5.0 (Linux; Android 14; " + d.Name + ") AppleWebKit/537.36 (KHTML, like Gecko) " + chrome + " Mobile Safari/537.36"
	}
	system := "iPhone; CPU iPhone OS"
	if strings.HasPrefix(d.Name, "iPad") {
		system = "iPad; CPU OS"
	}
	return "Mozilla/5.0 (" + system + " 17_5 like Mac OS X) " +
		"AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
}
