<nodes>
  <node id="centre" x="0" y="0" type="traffic_light"/>
  <node id="north_start" x="0" y="210.4"/>
  <node id="north_end" x="0" y="60.4"/>
  <node id="east_start" x="210.4" y="0"/>
  <node id="east_end" x="60.4" y="0"/>
  <node id="south_start" x="0" y="-210.4"/>
  <node id="south_end" x="0" y="-60.4"/>
  <node id="west_start" x="-210.4" y="0"/>
  <node id="west_end" x="-60.4" y="0"/>
</nodes>
