//go:build full

package capture

import "testing"

func TestNoLeaksInAThousandVisits(t *testing.T) { testNoLeaks(t, 1000) }
