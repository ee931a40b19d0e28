---Lays the user's series and options over a ready table for em.plot.
---@param plot table
---@param overrides table
---@return table plot
return function(plot, overrides)
  table.move(overrides, 1, #overrides, #plot + 1, plot)
  for key, value in pairs(overrides) do
    plot[key] = math.type(key) and plot[key] or value
  end
  return plot
end
