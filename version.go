package jetbus

import "runtime/debug"

// Version returns the version of jetbus that Go recorded in this program: a tag, or else a time and a commit.
func Version() string {
	info, _ := debug.ReadBuildInfo()
	if info != nil {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "jetbus" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
