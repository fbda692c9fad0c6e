# Converts the access log to a table with a partition for each day. Running it again starts afresh.
drop table if exists request purge
create table request partition by (day date) stored as pb

Input "access.log" with (format = 'combined')
Insert into request Select *, to_date(time) as day
