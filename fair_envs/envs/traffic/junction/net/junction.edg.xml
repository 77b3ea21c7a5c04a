<edges>
  <edge id="north_in" from="north_start" to="centre" numLanes="2" speed="13.89" length="200"/>
  <edge id="north_out" from="centre" to="north_end" numLanes="2" speed="13.89" length="50"/>
  <edge id="east_in" from="east_start" to="centre" numLanes="2" speed="13.89" length="200"/>
  <edge id="east_out" from="centre" to="east_end" numLanes="2" speed="13.89" length="50"/>
  <edge id="south_in" from="south_start" to="centre" numLanes="2" speed="13.89" length="200"/>
  <edge id="south_out" from="centre" to="south_end" numLanes="2" speed="13.89" length="50"/>
  <edge id="west_in" from="west_start" to="centre" numLanes="2" speed="13.89" length="200"/>
  <edge id="west_out" from="centre" to="west_end" numLanes="2" speed="13.89" length="50"/>
</edges>
