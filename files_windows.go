package jetbus

// maxOpenFiles stands in for a limit that Windows does not have.
func maxOpenFiles() int { return 1 << 20 }
