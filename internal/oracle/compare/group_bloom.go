package compare

import "strings"

func bloomGroup() group {
	rules := map[string]rule{}
	for name := range strings.FieldsSeq("reserve add madd insert exists mexists card info scandump loadchunk") {
		rules["bf."+name] = rule{excluded: "Bloom filters come from a module, which the reference server lacks"}
	}
	return group{name: "bf", rules: rules}
}
