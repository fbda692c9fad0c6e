# Run load.ql first.

# How did each day go?
Count * as requests, status >= 500 as failed from request group by day order by day

# What failed on the bad one? This reads only that day's partition.
Count * as failed from request where day = '2026-03-03' and status >= 500
  group by enum_name(method) as method, path order by failed desc, path limit 3
