# Who asks for pages? `outer` keeps the agents that no rule knows. The data is synthetic.
LoadUdf "../agents.wasm"
Input "requests.csv"

Process count(*) as requests
  lateral view outer parse_agent(agent, file("rules.csv")) parsed
  group by browser, version, system, device
  order by requests desc, browser
