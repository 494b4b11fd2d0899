package keys

func DerivedWithLimit(root Provider, limit int64) Provider {
	d := Derived(root).(*derived)
	d.limit = limit
	return d
}

func SealLimit(p Provider) int64 { return p.(*derived).limit }
