package capture

import (
	"context"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// repeat visits again, each time in a fresh browser state, an address at which the site has responded.
func (c *Capturer) repeat(ctx context.Context, site *pb.Site, condition *pb.Condition, settings *pb.VisitSettings, first *result) error {
	for made := uint32(1); made < settings.GetRepeat() && first.outcome.Responded(); made++ {
		again, err := c.visitWithRetries(ctx, first.url, under(settings, condition))
		if err != nil {
			return err
		}
		recording, err := c.recording(site, condition, settings, again)
		if err != nil {
			return err
		}
		first.log.Repeats = append(first.log.Repeats, recording.HAR)
	}
	return nil
}
