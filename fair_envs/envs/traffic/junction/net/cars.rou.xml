<routes>
  <vType id="car" lcStrategic="-1" lcCooperative="0" lcSpeedGain="0" lcKeepRight="0"/>
  <route id="north_right" edges="north_in west_out"/>
  <route id="north_straight" edges="north_in south_out"/>
  <route id="north_left" edges="north_in east_out"/>
  <route id="east_right" edges="east_in north_out"/>
  <route id="east_straight" edges="east_in west_out"/>
  <route id="east_left" edges="east_in south_out"/>
  <route id="south_right" edges="south_in east_out"/>
  <route id="south_straight" edges="south_in north_out"/>
  <route id="south_left" edges="south_in west_out"/>
  <route id="west_right" edges="west_in south_out"/>
  <route id="west_straight" edges="west_in east_out"/>
  <route id="west_left" edges="west_in north_out"/>
</routes>
