AllCops:
  NewCops: enable
  SuggestExtensions: false
  TargetRubyVersion: 3.1

# A test reads best as one story.
Metrics:
  Enabled: false
