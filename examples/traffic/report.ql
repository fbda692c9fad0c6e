# A day of traffic at four sites. The data is synthetic.
ResetColumn "flows.cols"
AddColumn bytes = up_bytes + down_bytes
Input "flows.csv"

# What is the network used for?
Process count(*) as flows, round(sum(bytes) / 1e6, 1) as megabytes
  group by app
  order by megabytes desc
  limit 5

# Which site has trouble?
Process count(distinct client) as clients,
        round(avg(rtt_ms), 1) as avg_rtt_ms,
        round(100 * count_if(status != 'ok') / count(*), 1) as percent_failed
  group by site
  order by percent_failed desc

# When is it busiest?
Count * as flows, app = 'video' as video_flows
  group by hour(start_time) as hour
  order by flows desc
  limit 3

# Who sends the most at once?
Select start_time, client, app, up_bytes
  order by up_bytes desc
  limit 3
