-- Draws docs/performance.png from the table in docs/performance.md.
local em = require "ermine"

local topics, ratios = {}, {}
for line in io.lines "docs/performance.md" do
  local topic, ratio = line:match "^| ([%w_]+)/[^|]+|[^|]+|[^|]+|[^|]+| ([%d.]+) |"
  if topic then
    topics[#topics + 1] = not ratios[topic] and topic or nil
    ratios[topic] = ratios[topic] or {}
    table.insert(ratios[topic], tonumber(ratio))
  end
end

local series = { x = topics, y = {}, low = {}, high = {}, style = "points", label = "median, worst and best case" }
for i, topic in ipairs(topics) do
  local values = em.array(ratios[topic])
  series.y[i], series.low[i], series.high[i] = values:quantile(0.5), values:min(), values:max()
end
em.plot {
  series, { y = 1, style = "dashed", color = "gray" },
  ylabel = "the fastest peer's time over ours", logy = true, ylim = { 0.3, 300 }, size = { 1700, 700 },
  file = "docs/performance.png",
}
