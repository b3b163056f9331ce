package onlookerv1

// DefaultCondition is that of a scan with no options, and of a HAR from another tool.
func DefaultCondition() *Condition {
	return &Condition{Variant: "auto", Consent: "none"}
}

// Name is short and unique among conditions: "auto", "https+reject", "auto+blocker=easylist.txt".
func (c *Condition) Name() string {
	name := c.GetVariant()
	if c.GetConsent() != "none" {
		name += "+" + c.GetConsent()
	}
	if c.GetBlocker() != "" {
		name += "+blocker=" + c.GetBlocker()
	}
	return name
}
