package call

import "edgepilot/oracle/model"

type Exchange = model.Exchange

const (
	Fetch    = model.Fetch
	Document = model.Document
	Beacon   = model.Beacon
	Stream   = model.Stream
	Message  = model.Message
	Sent     = model.Sent
	Received = model.Received
	Timeout  = model.Timeout
	Interval = model.Interval
)
