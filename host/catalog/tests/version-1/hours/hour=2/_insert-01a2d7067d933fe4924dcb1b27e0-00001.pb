dropped
