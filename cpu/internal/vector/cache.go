package vector

import "sync"

type codeKey struct {
	kernel string
	isa    ISA
	tile   int
}

// A cache keeps the codes that were used lately, in two generations: a full
// young one becomes the old one, and what was not used meanwhile is dropped.
// A dropped code is unmapped once no program refers to it.
type cache struct {
	mu         sync.Mutex
	young, old map[codeKey]*code
}

var codes cache

// get returns the code for key, and has build make it if there is none.
func (c *cache) get(key codeKey, build func() *code) *code {
	if found := c.use(key, nil); found != nil {
		return found
	}
	return c.use(key, build())
}

// use returns the code for key, which becomes made if there is none.
func (c *cache) use(key codeKey, made *code) *code {
	c.mu.Lock()
	defer c.mu.Unlock()
	if found := c.young[key]; found != nil {
		return found
	}
	if found := c.old[key]; found != nil {
		made = found
	}
	if made != nil {
		if c.young == nil || len(c.young) == cachedCodes/2 {
			c.old, c.young = c.young, map[codeKey]*code{}
		}
		c.young[key] = made
	}
	return made
}
