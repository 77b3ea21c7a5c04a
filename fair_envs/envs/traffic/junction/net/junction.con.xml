<connections>
  <connection from="north_in" to="west_out" fromLane="0" toLane="0"/>
  <connection from="north_in" to="south_out" fromLane="0" toLane="0"/>
  <connection from="north_in" to="east_out" fromLane="1" toLane="1"/>
  <connection from="east_in" to="north_out" fromLane="0" toLane="0"/>
  <connection from="east_in" to="west_out" fromLane="0" toLane="0"/>
  <connection from="east_in" to="south_out" fromLane="1" toLane="1"/>
  <connection from="south_in" to="east_out" fromLane="0" toLane="0"/>
  <connection from="south_in" to="north_out" fromLane="0" toLane="0"/>
  <connection from="south_in" to="west_out" fromLane="1" toLane="1"/>
  <connection from="west_in" to="south_out" fromLane="0" toLane="0"/>
  <connection from="west_in" to="east_out" fromLane="0" toLane="0"/>
  <connection from="west_in" to="north_out" fromLane="1" toLane="1"/>
</connections>
